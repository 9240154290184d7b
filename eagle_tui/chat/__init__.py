"""The chat, without a screen: its conversation, its model, and what it saves."""
