"""One router for each resource. The name of a route's function is its OpenAPI operation id."""
