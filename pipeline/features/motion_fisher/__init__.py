"""Fisher vectors of optical-flow descriptors: the default method."""
