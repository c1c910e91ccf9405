# Homework 3: on-policy TD control on the cliff
import gymnasium as gym
import numpy as np

ALPHA = 0.4
GAMMA = 0.95
EPSILON = 0.15
EPISODES = 600

env = gym.make("CliffWalking-v1", max_episode_steps=120)
Q = np.zeros((env.observation_space.n, env.action_space.n))


def pick(obs):
    if np.random.rand() < EPSILON:
        return np.random.randint(env.action_space.n)
    return int(np.argmax(Q[obs]))


scores = []
for _ in range(EPISODES):
    obs, info = env.reset()
    act = pick(obs)
    score = 0
    finished = False
    while not finished:
        new_obs, rew, terminated, truncated, info = env.step(act)
        new_act = pick(new_obs)
        future = 0.0 if terminated else Q[new_obs, new_act]
        Q[obs, act] += ALPHA * (rew + GAMMA * future - Q[obs, act])
        obs = new_obs
        act = new_act
        score += rew
        finished = terminated or truncated
    scores.append(score)

print("mean of the last 50 scores:", np.mean(scores[-50:]))
