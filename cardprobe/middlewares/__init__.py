"""What happens around a request: pacing, opt-outs, outages and the delayed retry."""
