// Nearly all of its time is spent in the standard library, on behalf of one line.
#include <map>

using table = std::map<int, std::pair<long, long>>;

[[gnu::noinline]] static void refuse(int depth)
{
    struct guard {
        ~guard()
        {
            asm volatile("nop");
        }
    } held;

    if (!depth)
        throw depth;
    refuse(depth - 1);
}

[[gnu::noinline]] static long costly(const table &entries)
{
    long sum = 0;

    for (unsigned i = 0; i < 60000; i++)
        sum += entries.find(static_cast<int>(i * 7919 % 2000))->second.first; // the slow line
    return sum;
}

int main()
{
    table entries;

    for (int i = 0; i < 2000; i++)
        entries[i].first = 1;
    try {
        refuse(3);
    } catch (int) {
        return costly(entries) != 60000;
    }
    return 1;
}
