"""The optimizers that a spec can name: each is a recipe of a direction and a step rule."""
