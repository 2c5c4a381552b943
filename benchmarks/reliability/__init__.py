"""Whether the service holds up: under load, overload, kills, a full disk and malformed input. All on loopback."""
