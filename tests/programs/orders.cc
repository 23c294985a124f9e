// One line waits for memory that another allocated, both through the standard library.
#include <map>
#include <string>

struct order {
    std::string note;
    long price;
};

[[gnu::noinline]] static void load(std::map<int, order> &orders)
{
    for (int i = 0; i < 2000; i++)
        orders[i * 7 % 2000].price = i; // the allocation
}

[[gnu::noinline]] static long total(const std::map<int, order> &orders)
{
    long sum = 0;

    for (int pass = 0; pass < 20; pass++)
        for (auto at = orders.begin(); at != orders.end(); ++at) // the slow line
            sum++;
    return sum;
}

int main()
{
    std::map<int, order> orders;

    load(orders);
    return total(orders) != 40000;
}
