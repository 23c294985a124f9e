/* Names that are cut to fit, and globs that match part of one. */
#include "unit.h"

#include "symbols/short_name.h"

#define FIND "std::map<int, std::pair<long, long>, std::less<int> >::find(int const&) const"
#define INDEX "<std::collections::HashMap<K,V,S> as core::ops::Index<&Q>>::index"

static const struct {
    const char *name;
    size_t width;
    const char *wanted;
} cuts[] = {
    { FIND, 100, FIND },
    { FIND, 75, "std::map<int, std::pair<...>, std::less<...> >::find(int const&) const" },
    { FIND, 40, "std::map<...>::find(int const&) const" },
    { FIND, 30, "std::map<...>::find(...) const" },
    { FIND, 20, "std::map::find" },
    { FIND, 12, "...::find" },
    { "unsigned long ns::sum<std::vector<int> >(int)", 24, "ns::sum<...>(int)" },
    { "bool operator< <long, short>(long, short)", 30, "operator< <...>(long, short)" },
    { "(anonymous namespace)::f<long>::operator()(long, long)", 48,
      "(anonymous namespace)::f<...>::operator()(...)" },
    { "box<std::pair<int, int> >::operator->() const", 30, "box<...>::operator->() const" },
    { INDEX, 64, "<std::collections::HashMap<...> as core::ops::Index<...>>::index" },
    { INDEX, 30, "<HashMap as Index>::index" },
    { "core::num::<impl u64>::rotate_left", 26, "...::rotate_left" },
    { "\xc3\xa9\xc3\xa9\xc3\xa9\xc3\xa9", 6, "...\xc3\xa9" },
    { "costly(int) [clone .part.0] [clone .constprop.0]", 24, "costly(int)" },
    { "ns::text[abi:cxx11](int, long)", 24, "ns::text(int, long)" },
    { "check_match [dl-lookup.c]", 24, "check_match" },
    { "[a_module_without_symbols]", 16, "...hout_symbols]" },
    { "a<<<<(((", 4, "a" },
};

START_TEST(names_lose_their_least_telling_parts_first)
{
    char out[256];

    short_name(cuts[_i].name, cuts[_i].width, out);
    ck_assert_str_eq(out, cuts[_i].wanted);
}
END_TEST

static const struct {
    const char *name, *glob;
    bool matches;
} globs[] = {
    { "work [a.c]", "work", true },
    { "work [a.c]", "work [a.c]", true },
    { "workers", "work", false },
    { "void ns::sum<int>(int)", "ns::sum", true },
    { "void ns::sum<int>(int)", "sum", false },
    { FIND, "std::map*::find", true },
};

START_TEST(a_glob_may_leave_arguments_out)
{
    ck_assert_int_eq(name_matches(globs[_i].name, globs[_i].glob), globs[_i].matches);
}
END_TEST

void add_tests(TCase *tests)
{
    add_row_tests(tests, names_lose_their_least_telling_parts_first, cuts);
    add_row_tests(tests, a_glob_may_leave_arguments_out, globs);
}
