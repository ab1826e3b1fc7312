"""From dials and `require` rules to cells."""
