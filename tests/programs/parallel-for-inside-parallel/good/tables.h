#pragma once
#include <vector>
extern std::vector<char> is_canonical;
void pin_thread(int id);
void build_tables(long size);
