"""Decision-makers that ask a real model."""

from satisfice.strategies.makers.models.maker import MODEL_PROVIDERS, ModelFactory, model_factory

__all__ = ["MODEL_PROVIDERS", "ModelFactory", "model_factory"]
