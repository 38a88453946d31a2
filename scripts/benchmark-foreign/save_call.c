/* As the example's set-up, saves the sizes, bounds and tables of its first call for plain_program.cpp. */
#include <stdio.h>
#include <stdlib.h>

void save_call(const int* nproma, const int* nlev, const int* nblks_e, const int* nblks_v, const int* first_edge,
               const int* last_edge, const int* first_level, const int* last_level, const int* idx, const int* blk) {
  FILE* file = fopen(getenv("SAVED_CALL"), "wbx");
  if (file == NULL) return;
  const int head[] = {*nproma, *nlev, *nblks_e, *nblks_v, *first_edge, *last_edge, *first_level, *last_level};
  const size_t entries = (size_t)*nproma * (size_t)*nblks_e * 4;
  fwrite(head, sizeof head, 1, file);
  fwrite(idx, sizeof(int), entries, file);
  fwrite(blk, sizeof(int), entries, file);
  fclose(file);
}
