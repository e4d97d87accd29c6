"""Learners, training runs, saved agents and classical drivers."""
