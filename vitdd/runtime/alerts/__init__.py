"""When to alert. Pure: times and probabilities in, alerts and events out."""
