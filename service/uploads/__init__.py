"""Request bodies as footage: streamed, limited, and copied once at most."""
