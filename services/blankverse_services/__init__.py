"""The service stack: gateway, featurizer, encoder and index, and the rollout of models."""
