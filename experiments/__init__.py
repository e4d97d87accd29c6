"""Evaluation, statistics, reports and studies."""
