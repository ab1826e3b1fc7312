"""This release. A clone's installed metadata would go stale at the next `git pull`."""

VERSION = "0.3.0"
