"""Models that keep annotators' perspectives. The only package that imports torch.

`catalog`, `settings`, `panel` and `prediction` load without it, so pages needn't wait.
"""
