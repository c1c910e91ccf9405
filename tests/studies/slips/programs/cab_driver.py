# Assignment 2: teach the taxi with Q-learning
import gymnasium as gym
import numpy as np

env = gym.make("Taxi-v4")
q_table = np.zeros((env.observation_space.n, env.action_space.n))

learning_rate = 0.6
discount_rate = 0.95
epsilon = 1.0
min_epsilon = 0.05
scores = []

for episode in range(3000):
    state, info = env.reset()
    score = 0
    done = False
    while not done:
        if np.random.uniform(0, 1) < epsilon:
            action = env.action_space.sample()
        else:
            action = np.argmax(q_table[state, :])
        new_state, reward, terminated, truncated, info = env.step(action)
        done = terminated or truncated

        old_value = q_table[state, action]
        next_max = np.max(q_table[new_state, :])
        target = reward + discount_rate * next_max * (1 - terminated)
        q_table[state, action] = (1 - learning_rate) * old_value + learning_rate * target

        score += reward
        state = new_state
    epsilon = max(min_epsilon, epsilon * 0.99)
    scores.append(score)
    if episode % 500 == 0:
        print("episode", episode, "mean score", np.mean(scores[-100:]))
