//===- SymbolIndexTest.cpp - Names as their authors write them ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Image/SymbolIndex.h"
#include "Conformance/Testing.h"

namespace streamexecutor::conformance {
namespace {

/// Each symbol, and the ways to write it that fit no other.
const std::pair<const char *, std::vector<const char *>> Named[] = {
    {"_Z3oneIfEvv",
     {"one<float>", " one < float > ", "&one<float>", "::one<float>",
      "void one<float>(void)"}},
    {"_Z3oneIjEvv",
     {"one<unsigned>", "one<int unsigned>", "one<uint32_t>",
      "one<cuda::std::uint32_t>"}},
    {"_Z3oneIKcEvv", {"one<const char>", "one<char const>"}},
    {"_Z3oneIaEvv", {"one<signed char>", "one<std::int8_t>"}},
    {"_Z3oneImEvv", {"one<size_t>", "one<long unsigned int>"}},
    {"_Z3oneIyEvv", {"one<unsigned long long int>"}},
    {"_Z3oneIPKfEvv", {"one<const float *>"}},
    {"_Z3oneIKPfEvv", {"one<float *const>"}},
    {"_Z3oneI6__halfEvv", {"one<half>", "one<struct __half>"}},
    {"_Z3oneIPKN2ns4PairIijEEEvv",
     {"one<const ns::Pair<int, unsigned> *>",
      "one<const Pair<signed, unsigned>*>"}},
    {"_Z4tileILj256EEvv", {"tile<256>", "tile<0x100>", "tile<256U>"}},
    {"_Z4tileILln8EEvv", {"tile<-8>", "tile<-8L>"}},
    {"_Z4flagILb1EEvv", {"flag<true>", "flag<(bool)1>"}},
    {"_Z4flagILb0EEvv", {"flag<false>"}},
    {"_Z6letterILc97EEvv", {"letter<'a'>", "letter<97>", "letter"}},
    {"_Z2opIL2Op1EEvv", {"op<(Op)1>", "op<1>"}},
    {"_Z4dfltIiLi4EEvv", {"dflt<int>", "dflt<int, 4>"}},
    {"_Z4dfltIfLi4EEvv", {"dflt<float>"}},
    {"_ZN2ns5innerEv", {"inner", "ns::inner", "inner()"}},
    {"_ZN3cub7CUB_2006ReduceIiEEvv",
     {"cub::Reduce<int>", "Reduce", "Reduce<>"}},
    {"_ZN12_GLOBAL__N_16hiddenEv", {"hidden"}},
    {"_Z4overPKfj", {"over(const float *__restrict__, unsigned)"}},
    {"_Z4overPfj", {"over(float *, uint32_t)"}},
    {"_ZN1a4twinEv", {"a::twin"}},
    {"_ZN1b1c4twinEv", {"c::twin", "b::twin"}},
    {"_Z4selfv", {"self", "::self"}},
    {"_ZN2ns4selfEv", {"ns::self"}},
    {"plain", {"::plain", "&plain"}},
    {"_ZN2ns7counterE", {"ns::counter", "counter"}},
    {"_ZL6static", {"static"}},
    {"_ZZ1kPiE5calls", {"k(int *)::calls"}},
    {"_Z4dimsIJLi4ELi8EEEvv", {"dims<4, 8>", "dims"}},
    {"_Z6JacobiIiLi4EEvv", {"Jacobi<int>"}},
    {"_Z2szIN2ns3FooEEvv", {"sz<Foo>", "sz<::ns::Foo>"}},
    {"_Z2fpIXadL_Z3fooiEEEvv", {"fp<foo>", "fp<&foo>"}},
    {"_Z2fnIPFivEEvv", {"fn<int (*)(void)>"}},
    {"_Z4retuILj3EEN1A4typeEv", {"retu<3>"}},
    {"__nv_static_24__3a1b82ca_4_n_cu__Z3fooi__Z2stPi", {"st", "st(int *)"}},
    {"_ZN18_INTERNAL_1_4_n_cu2ns2cvE", {"::ns::cv"}},
    {"_Z5tableIfE", {"table<float>", "table"}}};

SymbolIndex indexAll() {
  std::vector<const char *> Symbols;
  for (const auto &Each : Named)
    Symbols.push_back(Each.first);
  return {"kernel", Symbols};
}

TEST(SymbolIndex, FindsEachSpelling) {
  SymbolIndex Index = indexAll();
  for (const auto &[Symbol, Names] : Named) {
    EXPECT_EQ(must(Index.find(Symbol)), Symbol);
    for (const char *Name : Names)
      EXPECT_EQ(must(Index.find(Name)).str(), Symbol) << Name;
  }
}

TEST(SymbolIndex, NeverTakesOneNameForAnother) {
  SymbolIndex Index = indexAll();
  for (const char *Name : {"one<int>",
                           "one<char>",
                           "one<long>",
                           "one<float *>",
                           "tile<8>",
                           "one<const Pair<int, int> *>",
                           "one<const other::Pair<int, unsigned> *>",
                           "dflt<int, 8>",
                           "dflt<int, 4, 4>",
                           "op<Op::Add>",
                           "op<(Other)1>",
                           "dims<4>",
                           "dims<>",
                           "sz<::Foo>",
                           "other::inner",
                           "::inner",
                           "inner<>",
                           "inner(int)",
                           "ns",
                           "c::b::twin",
                           "",
                           "<",
                           ")",
                           "::"})
    EXPECT_FAILURE(Index.find(Name), InvalidArgument, "there is no kernel",
                   "ns::inner()")
        << Name;
  for (const char *Name : {"one", "twin", "over", "dflt<>"})
    EXPECT_FAILURE(Index.find(Name), InvalidArgument, "ambiguous") << Name;
}

TEST(SymbolIndex, SpellingsTellWhatASymbolHasLost) {
  std::string Image = "code";
  appendSpelling(Image, {"_Z2opIL2Op1EEvv", "op<\nOp::Mul>"});
  appendSpelling(Image, {"_Z4dfltIiLi8EEvv", "dflt<int, 2 * 4>"});
  appendSpelling(Image, {"_Z4gonev", "gone"});
  SymbolIndex Index("kernel", {"_Z2opIL2Op1EEvv", "_Z4dfltIiLi8EEvv"}, Image);
  EXPECT_EQ(must(Index.find("op<Op::Mul>")), "_Z2opIL2Op1EEvv");
  EXPECT_EQ(must(Index.find("dflt<int,2*4>")), "_Z4dfltIiLi8EEvv");
  EXPECT_EQ(must(Index.find("dflt<int, 8>")), "_Z4dfltIiLi8EEvv");
  for (const char *Name : {"op<Op::Add>", "dflt<int>", "gone"})
    EXPECT_FAILURE(Index.find(Name), InvalidArgument, "there is no kernel")
        << Name;
}

} // namespace
} // namespace streamexecutor::conformance
