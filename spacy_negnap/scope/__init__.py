"""Workflows for negation scopes: training data, the study, distillation and resolving files."""
