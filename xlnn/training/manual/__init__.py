"""The manual methods: one network of the user's design, by the trainer that they name."""
