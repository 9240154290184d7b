"""The engine measures, and judges nothing. `client` runs in the app, and `worker` in its child."""
