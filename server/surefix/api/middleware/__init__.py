"""Plain ASGI middleware, one for each concern. It runs outside FastAPI, before any body is read."""
