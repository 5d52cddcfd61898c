"""Loopback servers that speak the wire formats of the services that we call."""
