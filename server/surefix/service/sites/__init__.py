"""The stored data of a site: floors, floor plans, zones, georeference and surveys."""
