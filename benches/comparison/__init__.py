"""Turns the times of both sides into a table and a chart."""
