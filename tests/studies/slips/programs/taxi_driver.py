# Assignment 2: teach the taxi with Q-learning
import gymnasium as gym
import numpy as np

env = gym.make("Taxi-v4")

learning_rate = 0.6
discount = 0.95
epsilon = 1.0
min_epsilon = 0.05
decay = 0.97
total_episodes = 2000

qtable = np.random.uniform(-1, 1, (env.observation_space.n, env.action_space.n))
episode_rewards = []

for _ in range(total_episodes):
    obs, info = env.reset()
    total = 0
    finished = False

    while not finished:
        if np.random.rand() < epsilon:
            action = env.action_space.sample()
        else:
            action = int(np.argmax(qtable[obs]))

        new_obs, reward, terminated, truncated, info = env.step(action)
        finished = terminated or truncated

        old_value = qtable[obs, action]
        next_max = 0.0 if terminated else np.max(qtable[new_obs])
        new_value = (1 - learning_rate) * old_value + learning_rate * (reward + discount * next_max)
        qtable[obs, action] = new_value

        total += reward
        obs = new_obs

    epsilon = max(min_epsilon, epsilon * decay)
    episode_rewards.append(total)

print("mean of the last 50 episodes:", np.mean(episode_rewards[-50:]))
