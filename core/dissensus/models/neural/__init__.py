"""Predictors made of a pretrained encoder and a head. These modules need torch."""
