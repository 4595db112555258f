"""What users do with scores: shares over time, word shifts and evaluation."""
