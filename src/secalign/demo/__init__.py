"""An invented sample, written in the formats that Wikimedia publishes."""
