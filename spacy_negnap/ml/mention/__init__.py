"""Networks that decide the attributes of mentions. Start at `network.MentionNetwork`."""
