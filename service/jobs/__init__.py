"""Work that outlasts a request. It runs on the replica that accepted it, and every replica sees it in the store."""
