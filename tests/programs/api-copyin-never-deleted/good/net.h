#pragma once
struct Net { int n; double *volt, *leak; };
void net_build(Net& m, int n);
void net_free(Net& m);
void net_upload(Net& m);
void net_unload(Net& m);
double net_advance(Net& m);
