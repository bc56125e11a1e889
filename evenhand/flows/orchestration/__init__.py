"""Prefect: the flow, its artifacts, deployments, and a server of our own."""
