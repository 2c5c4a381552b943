"""Request bodies as video: streamed, limited, and copied once at most."""
