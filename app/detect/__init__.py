"""From packets to verdicts: connections, steps and the LSTM."""
