CXXFLAGS = -std=c++17 -O2 -Wall

all: build/main build/vis

build/%: %.cpp
	mkdir -p build
	$(CXX) $(CXXFLAGS) -o $@ $<
