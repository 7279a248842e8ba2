"""What every door says when it is asked for something that the model's kind of output does not have."""


def no_interval(use: str) -> str:
    return f"A class has no interval. To see how sure the model is, use {use}."


def no_probability(use: str) -> str:
    return f"This model predicts an amount, which has no probabilities. To see how sure it is, use {use}."
