namespace run { extern int count; }
namespace stats { extern double count; }
