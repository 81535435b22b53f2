"""The web service: pages, a JSON API and WebSockets over a running simulation, and the window's client for it."""

DEFAULT_PORT = 50000
LOOPBACK = "127.0.0.1"
PROTOCOL = "linkwork.2"
"""A window's connection uses this WebSocket subprotocol, whose messages are the worker's own records."""
LINK_MESSAGE_BYTES = 16 * 2**20
"""This limits the size of one request from a window, which may hold a table to play."""
