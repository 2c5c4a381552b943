"""Fisher vectors of optical-flow descriptors."""
