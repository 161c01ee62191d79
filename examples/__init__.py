"""Example programs for sgd.py and data.py. They need a checkout and Python 3."""
