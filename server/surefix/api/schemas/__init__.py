"""The messages on the wire. `shared-schema/openapi.json` is generated from them."""
