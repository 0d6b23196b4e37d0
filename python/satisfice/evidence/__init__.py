"""The main job: deciding cases under competing strategies for choosing checks."""
