import pytest


@pytest.fixture
def serve_site(serve):
    """Starts a server with the given settings and the site `a`, which has no model."""

    def start_server(**settings):
        server = serve(**settings)
        server.add_site("a")
        return server

    return start_server


@pytest.fixture
def site_server(serve_site):
    return serve_site()
