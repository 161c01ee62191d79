"""A minimal correct solution, which solutions.py edits into the graded variants."""

import math
import random


def logistic(x):
    return 1 / (1 + math.exp(-x))


def dot(x, y):
    return sum(a * b for a, b in zip(x, y))


def predict(model, point):
    return logistic(dot(model, point["features"]))


def accuracy(data, predictions):
    correct = sum((p >= 0.5) == point["label"] for point, p in zip(data, predictions))
    return float(correct) / len(data)


def update(model, point, delta, rate, lam):
    for i, x in enumerate(point["features"]):
        model[i] += rate * (delta * x - lam * model[i])


def initialize_model(k):
    return [random.gauss(0, 1) for _ in range(k)]


def train(data, epochs, rate, lam):
    model = initialize_model(len(data[0]["features"]))
    for epoch in range(epochs):
        for point in [random.choice(data) for _ in data]:
            delta = point["label"] - predict(model, point)
            update(model, point, delta, rate / (epoch + 1), lam)
    return model


def extract_features(raw):
    points = []
    for row in raw:
        x = [1.0, int(row["age"]) / 100.0, int(row["education_num"]) / 20.0]
        x.append(row["marital"] == "Married-civ-spouse")
        x += [int(row["capital_gain"]) > 5000, row["occupation"] == "Exec-managerial"]
        points.append({"features": x, "label": row["income"] == ">50K"})
    return points


def submission(data):
    return train(data, 2, 0.05, 0)
