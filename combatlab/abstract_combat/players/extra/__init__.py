"""Players that go beyond the paper. The paper's players import nothing from here."""
