"""GeoJSON, georeferences, zone outlines and floor plan images."""
