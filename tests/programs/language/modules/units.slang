static const int UNIT = 7;
