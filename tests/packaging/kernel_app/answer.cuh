constexpr int known_answer = 42;
